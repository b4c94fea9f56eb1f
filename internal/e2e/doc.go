// Package e2e tests the real binary as an operator runs it: against a chain in another process,
// an RPC proxy and a model server that does its own billing. It also contains the soak tests and the process benchmarks.
package e2e
