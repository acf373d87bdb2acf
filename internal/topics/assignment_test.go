package topics

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/internal/dev/plantest"
)

const twoTopics = `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2],"log_dirs":["any"]},` +
	`{"topic":"other","partition":0,"replicas":[3,2]}]}`

func TestKafkasAssignmentIsReadWithTheToolsOwnLines(t *testing.T) {
	for name, text := range map[string]string{
		"plain":    twoTopics,
		"indented": strings.ReplaceAll(twoTopics, ",", ",\r\n  "),
		"proposed": "Proposed partition reassignment configuration\n" + twoTopics + "\n",
		"rollback": "Current partition replica assignment\n\n" + twoTopics +
			"\n\nSave this to use as the --reassignment-json-file option during rollback\n" +
			"Successfully started partition reassignments for t-0\n",
	} {
		if got, err := ParseAssignment([]byte(text)); err != nil || fmt.Sprint(got) != "map[other:map[0:[3 2]] t:map[0:[2]]]" {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestABadAssignmentNamesTheCause(t *testing.T) {
	const currentAndProposed = "Current partition replica assignment\n" + twoTopics +
		"\n\nProposed partition reassignment configuration\n" + twoTopics
	entry := func(fields string) string { return `{"partitions":[{"topic":"t",` + fields + `}]}` }
	for text, want := range map[string]string{
		"\n":                         "empty",
		twoTopics[:40]:               "cut short",
		"\n{\"partitions\":[],}":     "line 2 is not valid JSON",
		"[]":                         "write one JSON object",
		`{"version":2}`:              "version is 2",
		`{"topics":[{"topic":"t"}]}`: "lists topics and no replicas",
		twoTopics + "\nmore":         "line 2: there is text after",
		currentAndProposed:           "two assignments",

		entry(`"replicas":[1]`):                                    `entry 1 of "partitions": it needs`,
		entry(`"partition":0,"replicas":[1,null]`):                 "it needs",
		entry(`"partition":"0","replicas":[1]`):                    "partition cannot be a JSON string",
		entry(`"partition":0,"replicas":[1,1]`):                    "names broker 1 twice",
		entry(`"partition":0,"replicas":[1],"log_dirs":["/data"]`): "names a log directory",
		strings.Replace(twoTopics, "other", "t", 1):                "t-0 has other replicas",
	} {
		if _, err := ParseAssignment([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAnAssignmentMovesSeveralTopicsUnderOneThrottle(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Check(r.Sim.SetReplicas("t", 0, 1))
	r.Check(r.Sim.SetReplicas("other", 0, 1))
	assignment, err := ParseAssignment([]byte(twoTopics))
	r.Check(err)
	r.Fails("no partition of topic none")(Assign(ctx, r.Cluster, assignment, "none", 0))
	r.Fails("broker 9 is not among")(Assign(ctx, r.Cluster, Assignment{"t": {0: {9}}}, "", 0))
	r.Fails("no partition 1")(Assign(ctx, r.Cluster, Assignment{"t": {1: {1}}}, "", 0))
	one := plantest.Must(Assign(ctx, r.Cluster, assignment, "t", 0))(r)
	if len(one.Steps) != 1 || !strings.Contains(fmt.Sprint(one.Warnings), "left out: other") {
		t.Errorf("one topic: %+v", one)
	}

	plan := plantest.Must(Assign(ctx, r.Cluster, assignment, "", 1024))(r)
	if result := r.Applied(plan, nil); result != "Moving 2 partitions of topics other and t." || len(plan.Steps) != 2+3 {
		t.Errorf("%s: %v", result, plan.Steps)
	}
	if got := throttlesOf(r); got != "[0:1] [0:2] 1 KiB/s 1 KiB/s 1 KiB/s" {
		t.Errorf("during the moves: %s", got)
	}
	_, err = plan.Reassignment.Finish(ctx) // which checks the replicas
	r.Check(err)
	if got := throttlesOf(r); got != "[] [] none none none" {
		t.Errorf("afterwards: %s", got)
	}
}
