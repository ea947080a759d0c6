export type Reader = object
