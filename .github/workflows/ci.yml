# Tests every change, and publishes a release for a tag such as v0.2.0. See docs/development.md.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # .ci/run is written for root on Debian 12, and its tests make namespaces and mounts.
    container:
      image: rust:1-bookworm
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          # scripts/test-upgrade builds the last release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --system --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: rustup update stable
      - name: Unit tests
        run: cargo test --locked --lib --bin nexus
      - name: Install, and do the main job
        run: |
          brew install coreutils gnu-tar tmux
          PATH=$(brew --prefix coreutils)/libexec/gnubin:$(brew --prefix gnu-tar)/libexec/gnubin:$PATH
          TMPDIR=/tmp scripts/test-install

  build:
    if: github.ref_type == 'tag'
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - name: The tag names the version in Cargo.toml
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid --quiet | sed 's/.*[#@]//')"
      - run: scripts/dist ${{ matrix.target }}
      - name: Install the archive and the .deb
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libnss-wrapper tmux
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          scripts/test-dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/packages/*.tar.gz
            target/packages/*.deb
          if-no-files-found: error

  publish:
    needs: [linux, macos, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: packages
          merge-multiple: true
      - name: Checksums and the Homebrew formula
        working-directory: packages
        run: |
          sha256sum -- *.tar.gz *.deb >SHA256SUMS
          ../scripts/formula "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "${GITHUB_REF_NAME#v}" SHA256SUMS >nexus-shell.rb
          ruby -c nexus-shell.rb
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          options=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" packages/*
