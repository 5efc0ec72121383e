"""Many turns of real Pi with the whole kit, while things are killed and fail. See docs/testing.md."""
