import { clip, count, oneLine } from '../system/text.ts'
import type { Device } from './devices.ts'
import type { Pushed } from './sending/push.ts'
import type { Outgoing, SyncStatus } from './status.ts'
import type { Incoming } from './tables/offers.ts'

const when = (time: number): string => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`
const titleOf = ({ title }: { title: string | null }): string => clip(oneLine(title ?? '(untitled)'), 60)
const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : []

export const invitationText = (line: string): string =>
  `On the other machine, run this, or paste the code under Settings → Devices:\n\n  ${line}\n`

export const sharedQuestion = (name: string, folders: string[]): string =>
  [
    `Paired. ${name} has these projects too. Send their sessions to your devices by themselves?`,
    ...section('', folders).slice(2),
  ].join('\n')

export function deviceLines(devices: Device[]): string[] {
  const line = ({ id, name, teammate, maker, seenAt }: Device): string => {
    const seen = seenAt
      ? `last heard from ${when(seenAt)}`
      : `not heard from yet${maker ? '' : ': it must add this device and use the same store'}`
    return `${id}  ${name}${maker ? ' (a container)' : teammate ? " (a teammate's)" : ''}  ${seen}`
  }
  return section('Paired devices', devices.map(line))
}

function outgoingLine(sent: Outgoing): string {
  const { id, project, state, device } = sent
  const party = device ? ` ${state === 'queued' ? 'for' : state === 'sent' ? 'to' : 'by'} ${device}` : ''
  return `${id}  ${project}  ${titleOf(sent)}  ${state}${party}`
}

export function syncStatusText({ summary, faults, devices, strangers, projects, outgoing, away }: SyncStatus): string {
  return [
    summary,
    ...section('Needs attention', faults),
    ...deviceLines(devices),
    ...section('Not paired here, and ignored', strangers),
    ...section(
      'Projects',
      projects.map(({ folder, install }) => `${folder}${install ? '  installs automatically' : ''}`),
    ),
    ...section('From this machine', outgoing.map(outgoingLine)),
    ...section(
      'Held elsewhere',
      away.map(({ session, heldBy }) => `${session}  ${heldBy.join(' and ')}`),
    ),
  ].join('\n')
}

function offerStateText({ standing, takenBy, forUs, teammate, changedFiles }: Incoming): string {
  return {
    waiting: `waiting${forUs ? ' for this device' : ''}${teammate ? ', by id' : ''}`,
    'work-waiting': `installed, with ${count(changedFiles, 'changed file')} still to apply`,
    older: 'older',
    replaced: 'replaced by another session',
    here: 'taken here',
    taken: `taken by ${takenBy.join(' and ')}`,
    'double-take': 'taken twice',
  }[standing]
}

export function incomingText(offers: Incoming[]): string {
  const line = (offer: Incoming): string =>
    [offer.id, when(offer.takenAt), offer.from, offer.project.name, titleOf(offer), offerStateText(offer)].join('  ')
  return offers.map(line).join('\n') || 'No paired device offers anything.'
}

export function pushedText({ id, session, to, devices, heldBy }: Pushed): string {
  if (!id) return 'This project has no session. Nothing is left in the queue.'
  if (devices === 0)
    return `Session ${session} is in the sync store as ${id}, but no device of yours is paired, so none can take it yet. \`baton device add\` starts pairing, and --to sends it to a teammate.`
  const sent = `Sent session ${session}${to ? ` to ${to}` : ''} as ${id}.`
  if (heldBy.length === 0) return sent
  return `${sent} It waits for nobody, since ${heldBy.join(' and ')} took it. \`baton sync keep ${session}\` takes it back.`
}
