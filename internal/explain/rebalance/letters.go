package rebalance

import (
	"cmp"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// identity outlasts a member id, which is new at each join.
type identity struct{ name, host string }

func identityOf(m kafka.Member) identity {
	if m.InstanceID != "" {
		return identity{name: m.InstanceID} // it is the same member on any host
	}
	return identity{cluster.MemberName(m), m.Host}
}

type letter struct {
	identity
	number int
}

// letters are by member id.
type letters map[string]letter

func (l letters) cover(members []kafka.Member) bool {
	return !slices.ContainsFunc(members, func(m kafka.Member) bool {
		_, has := l[m.ID]
		return !has
	})
}

// extended returns letters for just the members of the rosters. Those that had one keep it.
func (l letters) extended(rosters [][]kafka.Member) letters {
	next := letters{}
	for _, roster := range rosters {
		for _, m := range roster {
			if had, ok := l[m.ID]; ok {
				next[m.ID] = had
			}
		}
	}
	holders := map[int]identity{}
	for _, given := range next {
		holders[given.number] = given.identity
	}
	for _, roster := range rosters {
		if next.cover(roster) {
			continue
		}
		for _, m := range slices.SortedStableFunc(slices.Values(roster), func(a, b kafka.Member) int {
			return cmp.Compare(cluster.MemberName(a), cluster.MemberName(b))
		}) {
			if _, has := next[m.ID]; !has {
				number := freeLetter(identityOf(m), holders, next.takenByPeers(m.ID, rosters))
				next[m.ID], holders[number] = letter{identityOf(m), number}, identityOf(m)
			}
		}
	}
	return next
}

// takenByPeers returns the letters of all that were ever in the group together with a member.
func (l letters) takenByPeers(id string, rosters [][]kafka.Member) map[int]bool {
	taken := map[int]bool{}
	for _, roster := range rosters {
		if _, there := find(roster, id); !there {
			continue
		}
		for _, m := range roster {
			if given, ok := l[m.ID]; ok {
				taken[given.number] = true
			}
		}
	}
	return taken
}

func freeLetter(who identity, holders map[int]identity, taken map[int]bool) int {
	for _, number := range slices.Sorted(maps.Keys(holders)) {
		if holders[number] == who && !taken[number] {
			return number
		}
	}
	for number := 0; ; number++ {
		if _, used := holders[number]; !used {
			return number
		}
	}
}
