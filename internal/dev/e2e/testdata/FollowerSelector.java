import java.util.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.replica.*;

/** Sends a client whose id starts with "to-follower" to a follower, whatever its rack. All others read from the leader. */
public class FollowerSelector implements ReplicaSelector {
    public Optional<ReplicaView> select(TopicPartition partition, ClientMetadata client, PartitionView view) {
        if (!client.clientId().startsWith("to-follower")) {
            return Optional.of(view.leader());
        }
        return view.replicas().stream()
                .filter(replica -> replica.endpoint().id() != view.leader().endpoint().id())
                .min(Comparator.comparingInt(replica -> replica.endpoint().id()))
                .or(() -> Optional.of(view.leader()));
    }
}
