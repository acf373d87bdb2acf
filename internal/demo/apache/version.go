package apache

import (
	"fmt"
	"strconv"

	"kwhere/internal/text/lazyregexp"
)

// The release lines that the demo and the tests use.
const (
	ZooKeeperVersion = "3.9"
	KRaftVersion     = "4.4"
)

// ErrVersion marks a version that is malformed or too old to run.
var ErrVersion = fmt.Errorf("use %s (ZooKeeper), %s (KRaft) or a release from 2.0.0 on", ZooKeeperVersion, KRaftVersion)

var versionPattern = lazyregexp.New(`^(\d{1,2})\.(\d{1,2})(?:\.(\d{1,2}))?$`)

// patches pins what a bare "major.minor" means, so that a run needs no network once the jars are cached.
// A line that is not listed means its first release.
var patches = map[string]int{"2.0": 1, "2.8": 2, "3.8": 1, "3.9": 2}

type version struct{ major, minor, patch int }

func parseVersion(text string) (version, error) {
	parts := versionPattern.FindStringSubmatch(text)
	if parts == nil {
		return version{}, fmt.Errorf("%q is not a Kafka version: %w", text, ErrVersion)
	}
	v := version{number(parts[1]), number(parts[2]), patches[text]}
	if parts[3] != "" {
		v.patch = number(parts[3])
	}
	if v.major < 2 {
		return version{}, fmt.Errorf("version %s of Kafka is too old: %w", text, ErrVersion)
	}
	return v, nil
}

// number reads digits that a pattern has matched already.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch) }

func (v version) kraft() bool { return v.major >= 4 }

func (v version) scala() string {
	if v.major == 2 {
		return "2.12"
	}
	return "2.13"
}

func (v version) oldestJava() int {
	if v.major >= 4 {
		return 17
	}
	return 8
}
