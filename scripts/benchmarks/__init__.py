"""The benchmark: a harness, one module a section, and the peers. Run `scripts/benchmark`."""
