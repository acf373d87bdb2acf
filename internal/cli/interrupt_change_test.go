package cli

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAChangeInterruptedWhileItIsPlannedSaysThatNothingWasChanged(t *testing.T) {
	o := newOperator(t)
	ctx, interrupt := context.WithCancel(t.Context())
	o.Kafka.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		interrupt()
		return nil, errors.New("no reply"), true
	})
	var stdout, stderr bytes.Buffer
	code := Run(ctx, strings.Fields("topics purge orders --yes -b "+o.Brokers[0]), Streams{Out: &stdout, Err: &stderr})
	if code != exitFailed || stderr.String() != "kwhere: interrupted: nothing was changed\n" {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}
