name: Android

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    # Its image has Android's SDK and NDK.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Install the headers
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends ninja-build flatbuffers-compiler \
            libflatbuffers-dev libfmt-dev libxxhash-dev nlohmann-json3-dev opencl-c-headers \
            spirv-headers
      - name: Build the archive
        run: ANDROID_NDK_HOME="$ANDROID_NDK_LATEST_HOME" scripts/build-aar
      - uses: actions/upload-artifact@v4
        with:
          name: litejet-gpu-aar
          path: build/android/litejet-gpu.aar
          if-no-files-found: error
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: "8.13"
      - name: Build the example app on it
        run: gradle --project-dir examples/android lint assembleRelease
