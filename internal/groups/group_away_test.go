package groups

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/kafka"
)

func TestAGroupThatOnlyWaitsForAMemberIsNotToldToStopIt(t *testing.T) {
	group := kafka.Group{Name: "g", Members: []kafka.Member{{InstanceID: "pod-0", Away: true}}}
	if err := RefuseActive(group); !strings.Contains(fmt.Sprint(err), "waits for static members that have left (pod-0)") {
		t.Error(err)
	}
}
