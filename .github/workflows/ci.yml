name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  EXPECTTY_REQUIRE_PTY: 1
  EXPECTTY_RECORD: ${{ github.workspace }}/target/recordings
  RUSTDOCFLAGS: -D warnings

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, rust: stable, scope: --workspace }
          - { os: ubuntu-24.04-arm, rust: stable, scope: --workspace }
          # Idleness is timed on these two, so a busy runner needs a longer settle time.
          - { os: macos-latest, rust: stable, scope: --workspace, scale: 3 }
          - { os: windows-latest, rust: stable, scope: --workspace, scale: 4 }
          # The prompt libraries in fixtures/apps need a later compiler.
          - { os: ubuntu-latest, rust: "1.86", scope: --package expectty }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install ${{ matrix.rust }} --profile minimal --no-self-update
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y fish fzf golang-go gpg less nano ninvaders pinentry-curses rlwrap ruby sqlite3 tmux vim zsh
          command -v google-chrome || sudo snap install chromium
          echo /usr/games >>"$GITHUB_PATH"
          cargo +stable install skim --locked
          # Some tests mount file systems in a user namespace, which Ubuntu forbids by default.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'macOS'
        run: brew install fish fzf rlwrap tmux
      - if: runner.os != 'Windows'
        run: |
          python3 -m pip install --break-system-packages ipython==8.12.3 prompt_toolkit==3.0.52 textual==8.2.8
          npm install --no-package-lock --prefix fixtures/apps/scripts
      - if: matrix.scale
        shell: bash
        run: echo EXPECTTY_TIMEOUT_SCALE=${{ matrix.scale }} >>"$GITHUB_ENV"
      - run: cargo +${{ matrix.rust }} test ${{ matrix.scope }} --locked --no-fail-fast
      # For a newer macOS the linker treats the constructors of child! in another way.
      - if: runner.os == 'macOS'
        run: cargo +${{ matrix.rust }} test --test it --locked --target-dir target/newer-macos -- 'functions::'
        env:
          MACOSX_DEPLOYMENT_TARGET: "14.0"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: recordings-${{ matrix.os }}-${{ matrix.rust }}
          path: target/recordings

  lint:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo doc --no-deps
      - if: runner.os == 'Linux'
        run: |
          cargo fmt --all --check
          cargo fmt --check --manifest-path fixtures/bench/Cargo.toml
          cargo clippy --manifest-path fixtures/bench/Cargo.toml --all-targets --locked -- -D warnings
          cargo package
