"""The Mode-Decomposition Forecaster. Only `weights` and `tuning` import PyTorch."""
