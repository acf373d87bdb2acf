import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.server.log.remote.storage.*;

/**
 * A folder as the brokers' remote storage, with a folder in it for each topic. A read of a segment first waits for the
 * milliseconds in the topic's file "delay", and fails while its file "fail" exists. Each read that is slowed or failed
 * adds a byte to its file "troubled".
 */
public class FolderStore implements RemoteStorageManager {
    private Path root;

    public void configure(Map<String, ?> settings) {
        root = Path.of(settings.get("dir").toString());
    }

    public void close() {}

    private Path folder(RemoteLogSegmentMetadata segment) {
        return root.resolve(segment.topicIdPartition().topic());
    }

    private Path file(RemoteLogSegmentMetadata segment, Object kind) {
        return folder(segment).resolve(segment.remoteLogSegmentId().id() + "." + kind);
    }

    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(RemoteLogSegmentMetadata segment, LogSegmentData data)
            throws RemoteStorageException {
        try {
            Files.createDirectories(folder(segment));
            Files.copy(data.logSegment(), file(segment, "log"));
            Files.copy(data.offsetIndex(), file(segment, IndexType.OFFSET));
            Files.copy(data.timeIndex(), file(segment, IndexType.TIMESTAMP));
            Files.copy(data.producerSnapshotIndex(), file(segment, IndexType.PRODUCER_SNAPSHOT));
            if (data.transactionIndex().isPresent()) {
                Files.copy(data.transactionIndex().get(), file(segment, IndexType.TRANSACTION));
            }
            ByteBuffer epochs = data.leaderEpochIndex().duplicate();
            byte[] bytes = new byte[epochs.remaining()];
            epochs.get(bytes);
            Files.write(file(segment, IndexType.LEADER_EPOCH), bytes);
            return Optional.empty();
        } catch (IOException e) {
            throw new RemoteStorageException(e);
        }
    }

    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start) throws RemoteStorageException {
        try {
            Path folder = folder(segment);
            long delay = delay(folder);
            boolean failing = Files.exists(folder.resolve("fail"));
            if (delay > 0 || failing) {
                Files.write(folder.resolve("troubled"), new byte[1], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            }
            Thread.sleep(delay);
            if (failing) {
                throw new IOException("the store is unavailable");
            }
            return Channels.newInputStream(Files.newByteChannel(file(segment, "log")).position(start));
        } catch (IOException | InterruptedException e) {
            throw new RemoteStorageException(e);
        }
    }

    private static long delay(Path folder) throws IOException {
        try {
            return Long.parseLong(Files.readString(folder.resolve("delay")));
        } catch (NoSuchFileException e) {
            return 0;
        }
    }

    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start, int end) throws RemoteStorageException {
        return fetchLogSegment(segment, start);
    }

    public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type) throws RemoteStorageException {
        try {
            return Files.newInputStream(file(segment, type));
        } catch (IOException e) {
            throw new RemoteResourceNotFoundException(e);
        }
    }

    public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) throws RemoteStorageException {
        try {
            Files.deleteIfExists(file(segment, "log"));
            for (IndexType type : IndexType.values()) {
                Files.deleteIfExists(file(segment, type));
            }
        } catch (IOException e) {
            throw new RemoteStorageException(e);
        }
    }
}
