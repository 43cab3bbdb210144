"""Scanner and camera effects. Whatever moves pixels returns the `PageMapping` that labels follow."""
