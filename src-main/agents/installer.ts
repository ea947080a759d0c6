export type Installer = object
