<?xml version="1.0" encoding="utf-8"?>
<resources>
  <string name="name">Litejet</string>
  <string name="choose">Choose a photo</string>
  <string name="photo">The chosen photo</string>
  <string name="working">Classifying…</string>
  <string name="answer">%1$s: %2$s, in %3$.1f ms</string>
  <string name="gpu">GPU</string>
  <string name="cpu">CPU</string>
  <string name="no_gpu">The GPU is not used: %1$s</string>
  <string name="failure">The photo could not be classified: %1$s</string>
</resources>
