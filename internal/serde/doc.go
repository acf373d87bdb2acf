// Package serde turns the bytes of keys and values into something readable,
// and typed input into bytes.
//
// Text that it returns comes from the cluster and is not sanitised for a terminal.
package serde
