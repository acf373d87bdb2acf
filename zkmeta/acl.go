package zkmeta

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
)

const (
	literalACLsPath  = "/kafka-acl"
	prefixedACLsPath = "/kafka-acl-extended/prefixed"
)

// ACL is one of Kafka's access rules, in the spelling that ZooKeeper holds.
type ACL struct {
	Principal    string
	Host         string
	Operation    string // Read, Write, DescribeConfigs, All, ...
	Deny         bool
	ResourceType string // Topic, Group, Cluster, TransactionalId, DelegationToken or User
	ResourceName string // for a delegation token, a stand-in for its id
	Prefixed     bool
}

// ACLs returns the literal rules and then the prefixed ones, by resource. If
// some znodes are denied or cannot be decoded, it returns the other rules along
// with an error that names those znodes.
func (c *Client) ACLs(ctx context.Context) ([]ACL, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return nil, err
	}
	var problems problems
	paths := []string{literalACLsPath, prefixedACLsPath}
	for range 2 { // down through the types to the resources
		below, err := readAll(ctx, paths, collectProblems(&problems, t.childPaths))
		if err != nil {
			return nil, err
		}
		paths = slices.Concat(below...)
	}
	acls, err := readAll(ctx, paths, collectProblems(&problems, t.resourceACLs))
	if err != nil {
		return nil, err
	}
	return slices.Concat(acls...), errors.Join(problems.sorted()...)
}

func (t tree) resourceACLs(ctx context.Context, resource string) ([]ACL, error) {
	acls, _, err := load(ctx, t, resource, decodeACLs)
	for i := range acls {
		acls[i].ResourceType = path.Base(path.Dir(resource))
		acls[i].ResourceName = path.Base(maskPath(resource))
		acls[i].Prefixed = strings.HasPrefix(resource, prefixedACLsPath)
	}
	return acls, err
}

func decodeACLs(data []byte) ([]ACL, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var raw struct {
		ACLs []struct{ Principal, Host, Operation, PermissionType string }
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, err
	}
	if raw.ACLs == nil {
		return nil, errors.New("it lists no acls")
	}
	acls := make([]ACL, len(raw.ACLs))
	for i, r := range raw.ACLs {
		acls[i] = ACL{Principal: r.Principal, Host: r.Host, Operation: r.Operation, Deny: !strings.EqualFold(r.PermissionType, "Allow")}
	}
	return acls, nil
}
