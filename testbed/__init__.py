"""What the tests, the benchmarks and the fuzzer share: real servers, and generated inputs."""
