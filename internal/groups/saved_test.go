package groups

import (
	"fmt"
	"strings"
	"testing"
)

func TestSavedOffsetsAreReadInEveryForm(t *testing.T) {
	const first = `{"group":"g","topic":"t","partition":0,"committed":9007199254740993}`
	const second = `{"group":"g","topic":"t","partition":1,"committed":null}`
	for name, text := range map[string]string{
		"lines":       first + "\n\n" + second,
		"list":        "[\n" + first + ",\n" + second + "\n]\n",
		"indented":    strings.ReplaceAll(first+second, ",", ",\n  "),
		"owners":      first + first + second + `{"group":"g","topic":null,"partition":null,"committed":null}`,
		"two sources": first + second + `{"group":"g","topic":"t","partition":0,"committed":1,"source":"zookeeper"}`,
		"two groups":  first + second + `{"group":"h","topic":"t","partition":0,"committed":1}`,
		"csv":         "group,topic,partition,committed,new_offset\ng,t,0,9007199254740993,4\ng,t,1,,4\n,,,,\n",
		"semicolons":  "Topic; Partition; Committed\n\"t\";0;9007199254740993\nt;1;",
		"table":       "kwhere: Reset group g, now\nTOPIC  PARTITION  COMMITTED\nt  0  9007199254740993\nt  1  -\n",
		"with notes":  "kwhere: Reset group g\n" + first + "\n# by hand\n" + second,
		"spreadsheet": "sep=;\rtopic;partition;committed\rt;0;9007199254740993.0\rt;1;\r",
		"runbook":     "```json\n" + first + "\n" + second + "\n```\n",
		"titled":      "Offsets before the reset\n\ntopic,partition,committed\nt,0,9007199254740993\nt,1,\n",
		"export":      "t,0,9007199254740993\nt,1,\n",
	} {
		saved, err := ParseSaved([]byte(text), "g")
		if got := fmt.Sprint(saved.Offsets); err != nil || got != "map[t-0:9007199254740993 t-1:-1]" {
			t.Errorf("%s: %s, %v", name, got, err)
		}
		saved.Group = "g"
		if saved.String() != first+"\n"+second+"\n" {
			t.Errorf("%s is written as %s", name, saved)
		}
	}
}

func TestBadSavedOffsetsNameTheLineAndTheCause(t *testing.T) {
	const good = `{"topic":"t","partition":0,"committed":1}` + "\n"
	for text, want := range map[string]string{
		" \n":                      "no offsets",
		good + `{"topic":"t","par`: "line 2 is not a complete JSON object",
		"[" + good:                 "line 2 is not a complete JSON object",
		good + `{"topic":"t","partition":1,"offset":1}`:    `line 2: "committed" is missing`,
		good + `{"topic":"t","partition":0,"committed":2}`: "line 2: t-0 has another offset",
		"topic,partition,committed\nt,0,1.2E+07":           `line 2: the offset "1.2E+07" was formatted by a spreadsheet`,
		"topic,partition,committed\nt,0,-2":                `line 2: the offset "-2"`,
		"topic,partition,committed\nt,0":                   "line 2 has 2 columns",
		"hello":                                            "line 1 names no columns",
		"a,t,0,1\nb,t,0,1":                                 "several groups (a and b)",
	} {
		if _, err := ParseSaved([]byte(text), "g"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func FuzzParseSaved(f *testing.F) {
	f.Add(`[{"topic":"t","partition":0,"committed":1}]`)
	f.Add("topic,partition,committed\nt,0,1")
	f.Fuzz(func(t *testing.T, text string) {
		if saved, err := ParseSaved([]byte(text), "g"); err == nil && len(saved.Offsets) == 0 {
			t.Error("neither offsets nor an error")
		}
	})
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
	for text, want := range map[string]string{
		header + "g  t  0  12": "line 2 has 4 columns", "t,0,1x\nt,1,5\n": "line 1 names no columns",
	} {
		if _, err := ParseSaved([]byte(text), "g"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
