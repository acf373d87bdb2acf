import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** A sink that discards records, and fails on any while the file that "broken.while" names exists. */
public class PickySink extends SinkConnector {
    private Map<String, String> config;

    public String version() { return "1"; }
    public void start(Map<String, String> config) { this.config = config; }
    public Class<? extends Task> taskClass() { return Writer.class; }
    public List<Map<String, String>> taskConfigs(int count) { return Collections.nCopies(count, config); }
    public void stop() {}

    public ConfigDef config() {
        return new ConfigDef().define("magic.word", ConfigDef.Type.PASSWORD, "", ConfigDef.Importance.LOW, "A secret by its type alone.");
    }

    public static class Writer extends SinkTask {
        private Path broken;

        public String version() { return "1"; }
        public void start(Map<String, String> config) { broken = Path.of(config.get("broken.while")); }
        public void stop() {}

        public void put(Collection<SinkRecord> records) {
            if (!records.isEmpty() && Files.exists(broken)) {
                throw new RuntimeException("cannot write", new IllegalStateException("the disk is full"));
            }
        }
    }
}
