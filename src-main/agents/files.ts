export type SessionFiles = object
