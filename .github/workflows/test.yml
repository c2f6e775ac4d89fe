name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The tests, the slow ones too, the static checks and the docs.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    env:
      LATENTIA_CHROMIUM: C:\Program Files\Google\Chrome\Application\chrome.exe
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: The README's test command, in Windows PowerShell 5
        shell: powershell
        run: python -m pip install -e ".[test]"; if ($?) { python -m pytest -q -n auto }

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      LATENTIA_CHROMIUM: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: The README's test command
        run: python -m pip install -e ".[test]" && python -m pytest -q -n auto

  windows-folder:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python -m pip install "uv~=0.14.0"
      - run: python scripts/windows_folder.py
      - name: Try it from a path with Chinese characters and spaces
        run: |
          python -m zipfile -e dist/latentia-*-windows.zip "$RUNNER_TEMP/我的 研究"
          "$RUNNER_TEMP/我的 研究/latentia/python/python.exe" scripts/try_windows_folder.py
      - uses: actions/upload-artifact@v6
        with:
          name: latentia-windows
          path: dist/latentia-*-windows.zip
          compression-level: 0
          if-no-files-found: error
