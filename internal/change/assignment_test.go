package change

import (
	"fmt"
	"strings"
	"testing"
)

const twoTopics = `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2],"log_dirs":["any"]},` +
	`{"topic":"other","partition":0,"replicas":[3,2]}]}`

func TestKafkasAssignmentIsReadWithTheToolsOwnLines(t *testing.T) {
	for name, text := range map[string]string{
		"plain":    twoTopics,
		"indented": strings.ReplaceAll(twoTopics, ",", ",\r\n  "),
		"proposed": "Proposed partition reassignment configuration\n" + twoTopics + "\n",
		"rollback": "Current partition replica assignment\n\n" + twoTopics +
			"\n\nSave this to use as the --reassignment-json-file option during rollback\nSuccessfully started partition reassignments for t-0\n",
	} {
		if got, err := ParseAssignment([]byte(text)); err != nil || fmt.Sprint(got) != "map[other:map[0:[3 2]] t:map[0:[2]]]" {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestABadAssignmentNamesTheCause(t *testing.T) {
	entry := func(fields string) string { return `{"partitions":[{"topic":"t",` + fields + `}]}` }
	for text, want := range map[string]string{
		"\n":                         "empty",
		twoTopics[:40]:               "cut short",
		"\n{\"partitions\":[],}":     "line 2 is not valid JSON",
		"[]":                         "write one JSON object",
		`{"version":2}`:              "version is 2",
		`{"topics":[{"topic":"t"}]}`: "lists topics and no replicas",
		twoTopics + "\nmore":         "line 2: there is text after",
		"Current partition replica assignment\n" + twoTopics + "\n\nProposed partition reassignment configuration\n" + twoTopics: "two assignments",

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
	r, ctx := newRig(t, nil), t.Context()
	r.check(r.sim.SetReplicas("t", 0, 1))
	r.check(r.sim.SetReplicas("other", 0, 1))
	assignment, err := ParseAssignment([]byte(twoTopics))
	r.check(err)
	r.fails("no partition of topic none")(Assign(ctx, r.c, assignment, "none", 0))
	r.fails("broker 9 is not among")(Assign(ctx, r.c, Assignment{"t": {0: {9}}}, "", 0))
	r.fails("no partition 1")(Assign(ctx, r.c, Assignment{"t": {1: {1}}}, "", 0))
	if one := r.planned(Assign(ctx, r.c, assignment, "t", 0)); len(one.Steps) != 1 || !strings.Contains(fmt.Sprint(one.Warnings), "left out: other") {
		t.Errorf("one topic: %+v", one)
	}

	plan := r.planned(Assign(ctx, r.c, assignment, "", 1024))
	if result := r.applied(plan, nil); result != "Moving 2 partitions of topics other and t." || len(plan.Steps) != 2+3 {
		t.Errorf("%s: %v", result, plan.Steps)
	}
	if got := r.throttles(); got != "[0:1] [0:2] 1 KiB/s 1 KiB/s 1 KiB/s" {
		t.Errorf("during the moves: %s", got)
	}
	for _, moving := range plan.Reassignments {
		_, err := moving.Finish(ctx) // which checks the replicas
		r.check(err)
	}
	if got := r.throttles(); got != "[] [] none none none" {
		t.Errorf("afterwards: %s", got)
	}
}

func TestOffsetsAreReadAsKafkasToolPrintsThem(t *testing.T) {
	const header = "GROUP  TOPIC  PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG  CONSUMER-ID  HOST  CLIENT-ID\n"
	const rows = "g  t  0  7  9  2  my app-1f  /10.0.0.1  my app\ng  t  1  -  9  -  -  -  \ng  -  -  -  -  -  idle-2e  /10.0.0.1  idle\n"
	for name, text := range map[string]string{
		"describe":   "\nConsumer group 'g' has no active members.\n\n" + header + rows,
		"all groups": header + "a  t  0  1  9  8  -  -  -\n\nWarning: Consumer group 'g' is rebalancing.\n\n" + header + rows,
		"pasted":     "$ kafka-consumer-groups.sh --describe --group g\n" + header + rows,
		"verbose":    "GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG HOST\ng t 0 3 7 9 2 -\ng t 1 - - 9 - -\n",
		"no group":   "TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG HOST\nt 0 7 9 2 -\nt 1 - 9 - -\n",
		"a reset":    "\nGROUP TOPIC PARTITION NEW-OFFSET\ng t 0 7\ng t 1 -\n",
	} {
		if saved, err := ParseSaved([]byte(text), "g"); err != nil || fmt.Sprint(saved.Offsets) != "map[t-0:7 t-1:-1]" {
			t.Errorf("%s: %v, %v", name, saved.Offsets, err)
		}
	}
	for text, want := range map[string]string{header + "g  t  0  12": "line 2 has 4 columns", "t,0,1x\nt,1,5\n": "line 1 names no columns"} {
		if _, err := ParseSaved([]byte(text), "g"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
