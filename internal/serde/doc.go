// Package serde turns the bytes of keys and values into something readable (a
// [Decoder]), and typed input into bytes (an [Encoder]). One [Format] names the
// way for both.
//
// Apart from previews and hex dumps, text that it returns, errors included, may
// come from the cluster and is not sanitised for a terminal.
package serde
