export const movedNotice = 'ALTER TABLE sessions ADD COLUMN moved_notice TEXT'
