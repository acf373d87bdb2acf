// Package e2e holds the tests of the binary, and every test against real Apache Kafka.
//
// Together those take longer than go test allows one package. So the suites are in ordinary files here,
// and each folder below is a test package that runs some of them on a cluster of its own.
// docs/testing.md tells how to run and add a test.
package e2e
