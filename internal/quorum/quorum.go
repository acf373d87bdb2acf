// Package quorum explains what KRaft's controllers know: their quorum, the feature levels, and the eligible leader replicas.
package quorum

import (
	"fmt"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Lost returns an error if the leader that has answered no longer hears from a majority. It then commits nothing.
func Lost(q kafka.Quorum) error {
	if all, fetching := q.Voters(); 2*fetching <= all {
		return fmt.Errorf("only %d of the %d voters fetch from leader %d, which is no majority: the cluster's metadata cannot change",
			fetching, all, q.Leader)
	}
	return nil
}

// Margin says how many more voters may fail.
func Margin(q kafka.Quorum) (sentence string, spare int) {
	all, fetching := q.Voters()
	spare = fetching - (all/2 + 1)
	sentence = fmt.Sprintf("%d of %s up", fetching, human.Plural(all, "voter"))
	switch {
	case spare < 0:
		return sentence + ", no majority", spare
	case spare == 0:
		return sentence + ", none to spare", spare
	}
	return fmt.Sprintf("%s, %d to spare", sentence, spare), spare
}

// Trouble says what is wrong with a node, or is empty. Lag alone is none: each write is lag until the next fetch.
func Trouble(n kafka.QuorumNode) string {
	switch {
	case n.LogEndOffset < 0:
		return "has not fetched from this leader"
	case n.Silent():
		return "silent for " + human.Duration(n.SinceFetch)
	case n.SinceCaughtUp > kafka.QuorumSilence:
		return "behind for " + human.Duration(n.SinceCaughtUp)
	case n.SinceCaughtUp < 0 && n.SinceFetch >= 0 && n.Lag > 0:
		return "catching up"
	}
	return ""
}
