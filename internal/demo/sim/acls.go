package sim

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// aclEntry is one element of an ACL znode's list.
type aclEntry struct {
	Principal  string `json:"principal"`
	Permission string `json:"permissionType"`
	Host       string `json:"host"`
	Operation  string `json:"operation"`
}

const (
	literalACLs  = "/kafka-acl/"
	prefixedACLs = "/kafka-acl-extended/prefixed/"
)

var aclResourceTypes = []string{"Cluster", "DelegationToken", "Group", "Topic", "TransactionalId", "User"}

func (c *Cluster) aclsCreated(_ exchange, req *kmsg.CreateACLsRequest, resp *kmsg.CreateACLsResponse) {
	for i, a := range req.Creations[:min(len(req.Creations), len(resp.Results))] {
		path := aclPath(a.ResourcePatternType, a.ResourceType, a.ResourceName)
		entry := aclEntry{a.Principal, camelCase(a.PermissionType.String()), a.Host, camelCase(a.Operation.String())}
		if resp.Results[i].ErrorCode == 0 && !slices.Contains(c.acls[path], entry) {
			c.setACLs(path, append(c.acls[path], entry))
		}
	}
}

func (c *Cluster) aclsDeleted(_ exchange, _ *kmsg.DeleteACLsRequest, resp *kmsg.DeleteACLsResponse) {
	for _, result := range resp.Results {
		for _, a := range result.MatchingACLs {
			path := aclPath(a.ResourcePatternType, a.ResourceType, a.ResourceName)
			entry := aclEntry{a.Principal, camelCase(a.PermissionType.String()), a.Host, camelCase(a.Operation.String())}
			if a.ErrorCode == 0 {
				c.setACLs(path, slices.DeleteFunc(c.acls[path], func(e aclEntry) bool { return e == entry }))
			}
		}
	}
}

func (c *Cluster) setACLs(path string, entries []aclEntry) {
	if len(entries) == 0 {
		delete(c.acls, path)
		c.ZK.Delete(Chroot + path)
		return
	}
	c.acls[path] = entries
	c.publish(path, `{"acls":%s,"version":1}`, toJSON(entries))
}

func aclPath(pattern kmsg.ACLResourcePatternType, resource kmsg.ACLResourceType, name string) string {
	root := literalACLs
	if pattern == kmsg.ACLResourcePatternTypePrefixed {
		root = prefixedACLs
	}
	return root + camelCase(resource.String()) + "/" + name
}

// camelCase turns DESCRIBE_CONFIGS into DescribeConfigs.
func camelCase(constant string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(constant, func(r rune) bool { return r == '_' }) {
		b.WriteString(word[:1] + strings.ToLower(word[1:]))
	}
	return b.String()
}
