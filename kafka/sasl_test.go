package kafka

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestPasswordsAreTakenAsTheyAre(t *testing.T) {
	const password = "ﬁ\u00a0²" // SASLprep would make another of it
	for _, login := range []func(user, password string) *SASL{Plain, ScramSHA256, ScramSHA512} {
		mechanism := login("", "").Mechanism()
		broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser(mechanism, "alice", password))
		if err != nil {
			t.Fatal(err)
		}
		defer broker.Close()
		for given, want := range map[string]error{password: nil, "wrong": ErrAuthentication} {
			client := NewClient(Config{Brokers: broker.ListenAddrs(), SASL: login("alice", given)})
			defer client.Close()
			if _, err := client.Brokers(t.Context()); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", mechanism, err, want)
			}
		}
	}
}

func TestTokensAreKeptAndRefreshed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked, broken := 0, errors.New("the provider is down")
		tokens := OAuthBearer(func(context.Context) (Token, error) {
			asked++
			if asked == 3 || asked == 4 {
				return Token{}, broken
			}
			return Token{Value: strconv.Itoa(asked), Expires: time.Now().Add(time.Hour)}, nil
		}, nil).mechanism().(*bearer)
		for i, step := range []struct {
			after time.Duration
			token string
			err   error
		}{
			{0, "1", nil},
			{29 * time.Minute, "1", nil},
			{2 * time.Minute, "2", nil},
			{31 * time.Minute, "2", nil}, // the source fails, and the token is still good
			{30 * time.Minute, "", broken},
			{0, "", broken}, // not asked again at once
			{sourceRetryDelay, "5", nil},
		} {
			time.Sleep(step.after)
			if token, err := tokens.current(t.Context()); token != step.token || !errors.Is(err, step.err) {
				t.Errorf("step %d: got %q, %v", i, token, err)
			}
		}
	})
}
