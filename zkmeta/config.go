package zkmeta

import (
	"context"
	"encoding/json"
	"errors"

	"kwhere/internal/text/secrets"
)

// TopicConfig returns the settings that a topic overrides. Defaults are not in
// ZooKeeper. For a topic that does not exist it returns ErrNotFound.
func (c *Client) TopicConfig(ctx context.Context, name string) (map[string]string, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	t, err := c.tree(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := t.read(ctx, topicsPath+"/"+name, readExists); err != nil {
		return nil, err
	}
	overrides, _, err := load(ctx, t, "/config/topics/"+name, decodeConfig)
	if errors.Is(err, ErrNotFound) {
		return map[string]string{}, nil
	}
	return overrides, err
}

// decodeConfig masks what it decodes. A znode without data, such as that of a
// user with quotas only for single clients, overrides nothing.
func decodeConfig(data []byte) (map[string]string, error) {
	if len(data) == 0 {
		return map[string]string{}, nil
	}
	var raw struct{ Config map[string]string }
	if json.Unmarshal(data, &raw) != nil || raw.Config == nil {
		// The parser's own message may quote a secret.
		return nil, errors.New("it is not JSON with a config of strings")
	}
	for key, value := range raw.Config {
		if secrets.IsName(key) || secrets.Within(value) {
			raw.Config[key] = Mask
		}
	}
	return raw.Config, nil
}
