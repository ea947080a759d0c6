import { Package, PackageOpen } from 'lucide-react'
import { Imports } from '../install/imports.tsx'
import { PendingWorkBanner } from '../install/pending.tsx'
import { desktop, type Feature } from '../kit/index.ts'
import { openExport } from './export-dialog.tsx'
import { openImport } from './import-dialog.tsx'

async function pickCapsule(): Promise<void> {
  const filters = [
    { name: 'Capsules', extensions: ['baton', 'json'] },
    { name: 'All files', extensions: ['*'] },
  ]
  const file = await desktop('pickFile', { title: 'Import a capsule', filters })
  if (file) openImport(file)
}

export const feature: Feature = {
  Banner: PendingWorkBanner,
  onFile: openImport,
  commands: [{ label: 'Import a capsule…', icon: PackageOpen, shortcut: 'Mod+O', menu: 'File', run: pickCapsule }],
  useSessionActions: (session) => [
    {
      label: 'Export',
      icon: Package,
      shortcut: 'Mod+Shift+E',
      disabled: session.consulted && !session.kept && 'It is here only to be read. Import it first.',
      run: () => openExport(session),
    },
  ],
  settingsSections: [
    {
      id: 'imports',
      title: 'Imports',
      icon: PackageOpen,
      order: 70,
      Component: () => <Imports onImport={pickCapsule} />,
    },
  ],
}
