plugins { id("com.android.application") version "8.13.0" }

android {
  namespace = "litejet.example"
  compileSdk = 36

  defaultConfig {
    minSdk = 28
    targetSdk = 36
    versionCode = 1
    versionName = "1"
  }

  buildTypes {
    release {
      isMinifyEnabled = true
      proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"))
      signingConfig = signingConfigs.getByName("debug")
    }
  }

  compileOptions {
    sourceCompatibility = JavaVersion.VERSION_11
    targetCompatibility = JavaVersion.VERSION_11
  }
}

dependencies {
  implementation("org.tensorflow:tensorflow-lite:2.16.1")
  // In place of tensorflow-lite-gpu and tensorflow-lite-gpu-api. scripts/build-aar makes it.
  implementation(files("../../build/android/litejet-gpu.aar"))
}
