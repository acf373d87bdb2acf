package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// WalkNamesThePositionOfKafkasDumpTool gives the binary nothing but a running broker's log directory.
func (s bothModes) WalkNamesThePositionOfKafkasDumpTool(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, configs: map[string]string{"index.interval.bytes": "1000"}})
	client := s.client(t, kgo.DefaultProduceTopic(topic), kgo.ProducerBatchCompression(kgo.NoCompression()))
	start := time.Now().Add(-2 * time.Minute)
	timeOf := func(offset int) time.Time { return start.Add(time.Duration(offset) * time.Second) }
	write := func(first, end int) {
		for ; first < end; first += 3 {
			var batch []*kgo.Record
			for offset := first; offset < first+3; offset++ {
				batch = append(batch, &kgo.Record{Timestamp: timeOf(offset),
					Value: fmt.Appendf(nil, "record-%d %s", offset, strings.Repeat("x", offset))})
			}
			must(t, client.ProduceSync(stepContext(t), batch...).FirstErr())
		}
	}
	write(0, 90)

	term := openKwhere(t, "--log-dir", s.LogDirs[0])
	term.waitFor("[5 disk]", "PARTITION")
	term.typeText("/" + topic)
	term.press("enter", "enter")
	term.waitFor("broker 1", "end offset 90")
	write(90, 99)
	term.waitFor("end offset 99")

	positionOf := s.dumpedPositions(t, filepath.Join(s.LogDirs[0], topic+"-0", "00000000000000000000.log"))
	for _, walk := range []struct {
		target, step string
		offset       int
	}{{"70", "2. index", 70}, {fmt.Sprint("@", timeOf(94).UnixMilli()-1), "2. time index", 94}} {
		term.typeText("w" + walk.target)
		term.press("enter")
		screen := term.waitFor(fmt.Sprintf("offset %d is in the batch at byte %s of 00000000000000000000.log",
			walk.offset, positionOf[walk.offset]),
			fmt.Sprint("record-", walk.offset), walk.step, "└ ")
		if strings.Contains(screen, "full scan") || strings.Contains(screen, "no entry") {
			t.Errorf("the walk did without the broker's indexes:\n%s", screen)
		}
	}
	term.press("ctrl+c")
	if code := term.exitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

// dumpedPositions returns, for each offset, the byte position that Kafka's own tool gives for its batch.
func (c *cluster) dumpedPositions(t *testing.T, segment string) map[int]string {
	tool := "kafka.tools.DumpLogSegments"
	if c.kraft() {
		tool = "org.apache." + tool
	}
	dump := runCommand(t, c.Tool(stepContext(t), tool, "--files", segment), "").ok(t)
	positions := map[int]string{}
	for _, batch := range regexp.MustCompile(`lastOffset: (\d+) .* position: (\d+) `).FindAllStringSubmatch(dump, -1) {
		last, err := strconv.Atoi(batch[1])
		must(t, err)
		for len(positions) <= last {
			positions[len(positions)] = batch[2]
		}
	}
	if len(positions) == 0 {
		t.Fatalf("Kafka's tool shows no batch:\n%s", dump)
	}
	return positions
}
