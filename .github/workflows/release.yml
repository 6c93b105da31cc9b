# A tag such as v0.2.0 builds and tests the wheels and the jars, and drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Build, repair and test the wheel
        run: pipx run cibuildwheel==4.4.0 --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  jars:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: debian:12
    env:
      # The public models are not here, so the tests that need them may skip.
      CI: "false"
    steps:
      - uses: actions/checkout@v4
      - name: Build the libraries
        run: |
          scripts/setup
          cmake --preset release
          cmake --build --preset release
      - name: Build and test the jars
        run: |
          scripts/test-java "-Dlitejet.build=$PWD/build/release"
          mkdir dist
          cd build/java
          tar -czf "../../dist/litejet-jars-linux-$(uname -m).tar.gz" --exclude 'litejet-tests*' ./*.jar
      - uses: actions/upload-artifact@v4
        with:
          name: jars-${{ matrix.runner }}
          path: dist/*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, jars]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag is the packages' version
        run: ls dist/litejet-"${GITHUB_REF_NAME#v}"-*.whl
      - name: Draft the release, with the changelog's first section
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## / { ++section; next } section == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
