appId: io.github.baton-handover
directories:
  buildResources: resources
icon: resources/icon.png
files:
  - out/**
  - resources/**
  - "!**/node_modules/better-sqlite3/{build,deps,src}/**"
  - "!**/node_modules/node-addon-api/**"
# One prebuilt SQLite binding serves Node and Electron.
npmRebuild: false
publish: null
artifactName: ${productName}-${version}-${os}-${arch}.${ext}

electronFuses:
  # Hooks and the MCP server run the app as Node, so that a person needs no Node of their own.
  runAsNode: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Changing a fuse breaks the signature, without which Apple silicon runs nothing.
  resetAdHocDarwinSignature: true

fileAssociations:
  - ext: baton
    name: Baton capsule
    description: A coding agent's session, ready to hand over
    mimeType: application/x-baton-capsule
    role: Viewer

mac:
  category: public.app-category.developer-tools
  target: [dmg]
win:
  target: [nsis]
nsis:
  # The installer registers .baton files only when it installs for all users.
  perMachine: true
linux:
  category: Development
  executableName: baton-app
  maintainer: Baton
  # No AppImage: it runs from another folder each time, where no hook could find it.
  target: [deb, tar.gz]
