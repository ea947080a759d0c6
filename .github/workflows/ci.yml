name: Test and package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      # `npm test` takes seaweedfs and actionlint from conda-forge.
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y age openssh-server rsync tmux xvfb zstd
      - if: runner.os == 'macOS'
        run: brew install actionlint age seaweedfs tmux zstd
      - run: npm run lint
      - run: npm run types
      - if: runner.os != 'Windows'
        run: npm test
      # The Debian package names its home page, which is wherever this repository lives.
      - run: npm pkg set "homepage=${{ github.server_url }}/${{ github.repository }}"
      - run: npm run package
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: "false"
      # Most tests need a POSIX shell. Windows runs those that do not, then sets Baton up from the packaged app.
      - if: runner.os == 'Windows'
        shell: bash
        run: |
          npx vitest run desktop/launch handoff/inheritance handoff/wording system/secrets team/globs
          export USERPROFILE="$RUNNER_TEMP\\home" BATON_HOME="$RUNNER_TEMP\\baton" ELECTRON_RUN_AS_NODE=1
          dist/win-unpacked/Baton.exe dist/win-unpacked/resources/app.asar/out/main/cli.cjs setup --yes
          "$BATON_HOME/bin/baton.cmd" doctor
          "$BATON_HOME/bin/baton" doctor
          powershell -NoProfile -ExecutionPolicy Bypass -File "$BATON_HOME/bin/baton.ps1" doctor
      - uses: actions/upload-artifact@v4
        with:
          name: baton-${{ runner.os }}
          path: |
            dist/Baton-*
            !dist/*.blockmap
          if-no-files-found: error
