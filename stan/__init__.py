"""The Stan program, its toolchain and the sampler adapter."""
