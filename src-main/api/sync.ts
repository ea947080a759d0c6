import { resolve } from 'node:path'
import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { deviceLines, incomingText, invitationText, pushedText, sharedQuestion, syncStatusText } from '../sync/text.ts'
import { UsageError } from '../system/errors.ts'
import { commandLine } from '../system/shell.ts'
import { count } from '../system/text.ts'
import { resumeInstalled } from './arrival.ts'
import { type Call, operation } from './define-operation.ts'
import { installFields, launchField, namedSession, sessionField, yesField } from './fields.ts'

const folderField = z.string().min(1).optional().describe("A folder of the project. This folder's by default")
const deviceField = z.string().min(1).describe("A paired device's name, id or code")
const nameField = z.string().trim().min(1).max(64).describe('What to call the device here')

/** The change is saved locally even if the store cannot be reached, and is sent later. */
const unsentText = ({ unsent }: { unsent: string | null }): string =>
  unsent ? `\n${unsent} Baton will try again.` : ''

const gitCaution =
  'A git host may keep the sealed data after it expires. Where it takes only branches, Baton pushes some under baton/, which can start CI.'

const rounds = () => import('../sync/round.ts')
const devices = () => import('../sync/devices.ts')
const status = () => import('../sync/status.ts')

/** Pairs by one code and a number to compare, then offers to turn on the projects that both machines have. */
async function pairByNumber(
  baton: Baton,
  { projects, ...request }: { code?: string; name?: string; teammate?: boolean; projects: boolean },
  call: Call,
) {
  const { print, progress, confirm } = call
  if (print && !call.choose) {
    throw new UsageError('Pairing needs a terminal. In a script, add the code from `baton device show` on each side.')
  }
  function showCode(code: string): void {
    print?.(invitationText(commandLine(baton.machine.platform, ['baton', 'device', 'add', code])))
    if (!print) progress({ label: 'Waiting for the other device', done: 0, code })
  }
  const { pairDevice } = await import('../sync/pairing/pair.ts')
  const paired = await pairDevice(baton, { ...request, near: call.cwd }, { ...call, showCode })
  const folders = projects ? paired.shared.map(({ folder }) => folder) : []
  const agreed =
    folders.length > 0 &&
    (await confirm(sharedQuestion(paired.name, folders)).then(
      () => true,
      () => false,
    ))
  const { turnOn } = await import('../sync/projects.ts')
  const turnedOn = agreed ? folders.map((folder) => turnOn(baton.store, folder, false).name) : []
  return { ...paired, turnedOn }
}

export const syncOperations = {
  'sync use': operation({
    summary: 'Choose the git remote, folder or S3 bucket through which your devices pass sessions',
    who: 'person',
    args: ['target'],
    input: z.object({
      target: z
        .string()
        .trim()
        .min(1)
        .describe('git+ssh://…, git+https://…, git+file://…, a folder that your machines share, or s3://bucket/prefix'),
      endpoint: z.string().optional().describe('The address of an S3-compatible server. AWS_ENDPOINT_URL by default'),
      region: z.string().optional().describe("The bucket's region. AWS_REGION by default"),
    }),
    async run(baton, input, call) {
      const { readTarget, chooseStore } = await import('../sync/use.ts')
      await chooseStore(baton.store, await readTarget(baton.machine, call.cwd, input), call)
      return (await status()).readSyncStatus(baton)
    },
    text: ({ summary, target, oneWinner, devices, projects }) =>
      [
        summary,
        target?.startsWith('git+') ? gitCaution : '',
        oneWinner ? '' : 'This store cannot stop two devices taking one session at once. Baton tells you if they do.',
        devices.length > 0 ? '' : 'To pair a device, start with `baton device add`.',
        projects.length > 0 ? '' : "To send a project's sessions by themselves, run `baton sync on` in it.",
      ]
        .filter(Boolean)
        .join('\n'),
  }),

  'sync stop': operation({
    summary: 'Stop using the sync store, and take what this machine sent out of it',
    who: 'person',
    input: z.object({}),
    run: async ({ store }, _, call) => (await import('../sync/use.ts')).stopSync(store, call),
    text: ({ cleared }) =>
      `Sync is off.${cleared ? '' : ' The store could not be reached, so what was sent stays there.'}`,
  }),

  'sync on': operation({
    summary: "Send a checkout's checkpoints to your own devices by themselves",
    who: 'person',
    args: ['folder'],
    input: z.object({
      folder: folderField,
      install: z.boolean().default(false).describe('Also install its sessions from your other devices without asking'),
    }),
    async run({ store }, { folder = '.', install }, call) {
      const project = (await import('../sync/projects.ts')).turnOn(store, resolve(call.cwd, folder), install)
      return { project, unsent: await (await rounds()).flushIfOn(store, call) }
    },
    text: ({ project: { name, install }, ...rest }) =>
      `Checkpoints of ${name} are sent by themselves${install ? ', and its sessions from your other devices are installed' : ''}.${unsentText(rest)}`,
  }),

  'sync off': operation({
    summary: "Stop sending a checkout's checkpoints, and withdraw those that are queued",
    who: 'person',
    args: ['folder'],
    input: z.object({ folder: folderField }),
    async run({ store }, { folder = '.' }, call) {
      return (await import('../sync/sending/queue.ts')).stopSending(store, resolve(call.cwd, folder))
    },
    text: ({ changed, withdrawn }) =>
      (changed ? 'Turned off. What was sent stays until it expires.' : 'It was not turned on.') +
      (withdrawn > 0 ? ` Withdrew ${count(withdrawn, 'checkpoint')} from the queue.` : ''),
  }),

  'sync status': operation({
    summary: 'Show the store, the devices, what this machine sent, and what is wrong',
    who: 'anyone',
    input: z.object({ poll: z.boolean().default(true).describe('Read the store first') }),
    async run(baton, { poll }, call) {
      if (poll) await (await rounds()).flushIfOn(baton.store, call)
      return (await status()).readSyncStatus(baton)
    },
    text: syncStatusText,
  }),

  'sync list': operation({
    summary: 'List the checkpoints that paired devices offer',
    who: 'anyone',
    input: z.object({
      all: z.boolean().default(false).describe("List each session's earlier checkpoints too"),
      poll: z.boolean().default(true).describe('Read the store first'),
    }),
    async run({ store }, { all, poll }, call) {
      if (poll) await (await rounds()).lockAndRunRound(store, call, (await rounds()).flush)
      return (await import('../sync/tables/offers.ts')).listIncoming(store, all)
    },
    text: incomingText,
  }),

  'sync arrivals': operation({
    summary: 'List the offers that the inbox shows',
    who: 'person',
    effect: 'reads',
    hidden: true,
    input: z.object({}),
    run: async ({ store }) => (await import('../sync/receiving/arrivals.ts')).listArrivals(store),
  }),

  'sync dismiss': operation({
    summary: 'Take an offer out of the inbox, or put it back',
    who: 'person',
    hidden: true,
    input: z.object({ id: z.string().min(1), dismissed: z.boolean().default(true) }),
    async run({ store }, { id, dismissed }) {
      const { findIncoming, setDismissed } = await import('../sync/tables/offers.ts')
      const offer = findIncoming(store, id)
      if (offer) setDismissed(store, offer, dismissed)
      return { changed: offer !== undefined }
    },
  }),

  'sync push': operation({
    summary: "Send a session now: the one named, else this project's latest",
    who: 'anyone',
    args: ['session'],
    input: z.object({
      session: sessionField,
      to: deviceField.optional().describe('Send it to this device alone'),
      yes: yesField,
    }),
    async run(baton, { session, to, yes }, call) {
      const { findLastSession, push, refuseAgentPush } = await import('../sync/sending/push.ts')
      const { findSession } = await import('../team/sessions.ts')
      const { caller, cwd } = call
      const own = caller.kind === 'agent' ? caller.session : undefined
      const name = session ?? own
      const found = await (name ? findSession(baton, name, cwd) : findLastSession(baton, cwd))
      if (found && caller.kind === 'agent') refuseAgentPush(baton, found, found.id === own, to)
      const pushed = await push(baton, found, to, { ...call, confirm: yes ? undefined : call.confirm })
      const { describeSecrets } = await import('../capsule/exposure.ts')
      return { ...pushed, text: [pushedText(pushed), ...describeSecrets(pushed.secrets)].join('\n') }
    },
    text: ({ text }) => text,
  }),

  'sync receive': operation({
    summary:
      'Take a session from another device and resume it: the one named, else the one that waits for this project',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: z.string().min(1).optional().describe('A checkpoint or a session from `baton sync list`'),
      from: deviceField.optional().describe('Only from this device'),
      wait: z.number().min(0).default(0).describe('Seconds to wait for it to arrive'),
      cwd: z.string().min(1).optional().describe("The folder to install it in. Its project's by default"),
      force: z.boolean().default(false).describe('Take it even though another device has'),
      work: z.boolean().default(true).describe('Apply the uncommitted work'),
      resume: z
        .boolean()
        .optional()
        .describe('Fetch if need be, then approve its arrival and resume it. The default where you are asked first'),
      launch: launchField,
      ...installFields,
    }),
    async run(baton, { wait, cwd, yes, launch, ...request }, call) {
      const { receive } = await import('../sync/receiving/receive.ts')
      const places = { here: call.cwd, cwd: cwd && resolve(call.cwd, cwd) }
      // A script that nobody watches must not start an agent unless it says so.
      const resume = request.resume ?? !(yes || request.dryRun || request.fingerprint)
      const choices = { resume, fetch: request.fetch || resume, confirm: yes ? undefined : call.confirm }
      const received = await receive(baton, { ...request, ...places, ...choices, waitSeconds: wait }, call)
      return received.dryRun || !resume ? received : resumeInstalled(baton, received, launch, call)
    },
    text: ({ text }) => text,
  }),

  'sync keep': operation({
    summary: "Go on with this machine's copy of a session that another device took, and fence the others",
    who: 'person',
    args: ['session'],
    input: z.object({ session: sessionField }),
    async run(baton, { session }, call) {
      const { ensureSession, findSession } = await import('../team/sessions.ts')
      const { takeBack } = await import('../sync/receiving/takes.ts')
      const { flushIfOn, lockAndRunRound } = await rounds()
      const { id } = ensureSession(baton.store, await findSession(baton, namedSession(session, call), call.cwd))
      const heldBy = (await import('../sync/tables/turns.ts')).listHolders(baton.store, id)
      const changed = await lockAndRunRound(baton.store, call, (link) => takeBack(link, id))
      return { changed, heldBy, unsent: await flushIfOn(baton.store, call) }
    },
    text: ({ changed, heldBy, ...rest }) =>
      (changed
        ? `This copy goes on. The copy on ${heldBy.join(' and ') || 'the other device'} is kept, and fenced if Baton is set up there. Any turns and work that it has added stay there: \`baton sync list\` shows what it has sent.`
        : 'No other device holds it.') + unsentText(rest),
  }),

  'device show': operation({
    summary: "Show this device's own code, and the devices that it is paired with",
    who: 'anyone',
    input: z.object({}),
    async run({ store }) {
      const { describeSelf, listDevices } = await devices()
      return { ...describeSelf(store), devices: listDevices(store) }
    },
    text: ({ code, id, name, devices }) =>
      [
        `This is ${name} (${id}). On the other device, run:`,
        '',
        `  baton device add ${code}`,
        ...deviceLines(devices),
      ].join('\n'),
  }),

  'device add': operation({
    summary: 'Pair with another device: run it with no code on one, and with the code that it prints on the other',
    who: 'person',
    args: ['code'],
    input: z.object({
      code: z.string().optional().describe('What `baton device add` or `baton device show` prints on the other device'),
      projects: z.boolean().default(true).describe('Offer to turn on the projects that both machines have'),
      name: nameField.optional(),
      teammate: z
        .boolean()
        .optional()
        .describe("It is someone else's: it reads only what you push to it, and its sessions are taken only by id"),
    }),
    async run(baton, input, call) {
      const { store } = baton
      const { addDevice, findDevice } = await devices()
      const { isPairingCode } = await import('../sync/pairing/code.ts')
      const { code, shared, turnedOn } =
        input.code === undefined || isPairingCode(input.code)
          ? await pairByNumber(baton, input, call)
          : { ...addDevice(store, input.code, input), shared: [], turnedOn: [] }
      const unsent = await (await rounds()).flushIfOn(store, call)
      return { ...findDevice(store, code), shared, turnedOn, unsent }
    },
    text: ({ name, seenAt, turnedOn, ...rest }) =>
      [
        `Paired with ${name}.`,
        seenAt ? '' : " It must add this device's code too, from `baton device show`.",
        turnedOn.length > 0 ? ` Turned on ${turnedOn.join(', ')}.` : '',
        unsentText(rest),
      ].join(''),
  }),

  'device remove': operation({
    summary: 'Unpair a device: nothing of its is taken, and it can read nothing new',
    who: 'person',
    args: ['device'],
    input: z.object({ device: deviceField }),
    async run({ store }, { device }, call) {
      return { ...(await devices()).removeDevice(store, device), unsent: await (await rounds()).flushIfOn(store, call) }
    },
    text: ({ name, maker, ...rest }) =>
      `Removed ${name}.${maker ? '' : ' Remove it on your other devices too.'}${unsentText(rest)}`,
  }),
}
