// Package topics has the feeds that follow topics, and the plans that create, configure, move and delete them.
package topics
