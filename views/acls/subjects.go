package acls

import (
	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// toResource opens the one topic or group that a rule is about.
func (v *aclScreen) toResource(acl kafka.ACL) ui.Action {
	var about kit.Subject
	action := kit.Quiet(kit.Do("enter", "open", "open the rule's topic or group", func() { v.Show(about) }))
	switch {
	case acl.Prefixed || acl.ResourceName == "*":
		action.Unavailable = "the rule is about more than one name"
	case acl.ResourceType == "Topic":
		about = kit.Topic{Name: acl.ResourceName}
	case acl.ResourceType == "Group":
		about = kit.Group{Key: cluster.GroupKey{Name: acl.ResourceName}}
	default:
		action.Unavailable = "the rule is about neither a topic nor a group"
	}
	return action
}

func (v *aclScreen) command() []string {
	arguments := []string{"acls"}
	for _, flag := range [][2]string{
		{"--principal", v.only.Principal}, {"--topic", v.only.Topic}, {"--group", v.only.Group},
		{"--transactional-id", v.only.TransactionalID},
	} {
		if flag[1] != "" {
			arguments = append(arguments, flag[0]+"="+flag[1])
		}
	}
	if v.only.Cluster {
		arguments = append(arguments, "--cluster-resource")
	}
	return arguments
}
