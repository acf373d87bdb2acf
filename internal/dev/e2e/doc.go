// Package e2e holds every test against real Apache Kafka, of the binary and of the packages,
// so that each cluster starts once in a run. docs/testing.md tells how to add one.
package e2e
