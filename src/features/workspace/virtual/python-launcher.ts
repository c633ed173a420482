// The Python that runs before each program.
import { ANSWER, CALL } from "./shell-files.ts";
import { REAL_SHELL } from "./tool.ts";

/** After so many writes, printing is buffered as into a real pipe, except that a pause empties the buffer. */
const PROMPT_WRITES = 1000;

/**
 * The shell's files are under /host, which only some of Python's functions are taught. There, just-bash reads a file
 * whole when it is opened, and replaces it whole when it is closed. So files are opened through the bridge instead.
 */
const FILES = `
import atexit, binascii, contextlib, errno, io, json, linecache, os, posix, runpy, sys, time, traceback, types, weakref
from pathlib import Path
def ask(*call, path=None):
    fd = posix.open("/host${CALL}", os.O_WRONLY)
    posix.write(fd, json.dumps(call).encode())
    posix.close(fd)
    fd = posix.open("/host${ANSWER}", os.O_RDONLY)
    answer = json.loads(b"".join(iter(lambda: posix.read(fd, 2**16), b"")))
    posix.close(fd)
    if "code" not in answer:
        return answer["value"]
    code = getattr(errno, answer["code"], errno.EIO)
    raise OSError(code, answer["message"] if code == errno.EIO else os.strerror(code), path)
posix = types.SimpleNamespace(**vars(posix))
def encoded(data):
    return binascii.b2a_base64(bytes(memoryview(data).cast("B")[:2**20])).decode()
def in_shell(path):
    return os.path.abspath(os.fsdecode(path)).removeprefix("/host")
def on_host(function):
    def moved(path=".", *args, **named):
        path = os.fspath(path) if isinstance(path, os.PathLike) else path
        return function("/host" + path if _should_redirect(path) else path, *args, **named)
    return moved
for name in "open stat lstat listdir remove unlink rmdir chdir chmod access".split():
    setattr(os, name, on_host(getattr(os, name)))
plain_open, plain_os_open = on_host(io.open), os.open
files, opened = {}, weakref.WeakSet()
class File(io.RawIOBase):
    def __init__(self, handle, path, flags):
        self.handle, self.name, self.path, self.flags, self.at = handle, path, os.path.abspath(path), flags, 0
        self.fd = posix.open("/dev/null", os.O_RDWR)
        self.closefd = True
        files[self.fd] = self
        if flags & os.O_APPEND:
            self.seek(0, 2)
    def fileno(self): return self.fd
    def seekable(self): return True
    def readable(self): return not self.flags & os.O_WRONLY
    def writable(self): return bool(self.flags & (os.O_WRONLY | os.O_RDWR))
    def readinto(self, buffer):
        data = binascii.a2b_base64(ask("read", self.handle, self.at, len(buffer)))
        buffer[:len(data)] = data
        self.at += len(data)
        return len(data)
    def readall(self):
        return b"".join(iter(lambda: self.read(2**20), b""))
    def write(self, data):
        count = ask("write", self.handle, None if self.flags & os.O_APPEND else self.at, encoded(data))
        self.seek(0, 2) if self.flags & os.O_APPEND else self.seek(count, 1)
        return count
    def seek(self, offset, whence=0):
        at = offset + (ask("size", self.handle) if whence == 2 else self.at if whence else 0)
        if at < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self.at = at
        return at
    def truncate(self, size=None):
        size = self.at if size is None else size
        ask("truncate", self.handle, size)
        return size
    def stat(self):
        return os.stat_result((0o100644, 0, 0, 1, 0, 0, ask("size", self.handle), 0, 0, 0)) if not os.path.exists(self.path) else os.stat(self.path)
    def close(self):
        if not self.closed and self.closefd:
            super().close()
            files.pop(self.fd, None)
            posix.close(self.fd)
            ask("close", self.handle)
def os_open(path, flags, mode=0o777, *, dir_fd=None):
    if dir_fd is None and not os.path.isdir(path):
        names = [name for name in "O_WRONLY O_RDWR O_CREAT O_EXCL O_TRUNC O_APPEND".split() if flags & getattr(os, name)]
        handle = ask("open", in_shell(path), names, path=os.fspath(path))
        if handle is not None:
            return File(handle, os.fspath(path), flags).fd
    return plain_os_open(path, flags, mode, dir_fd=dir_fd)
def open_file(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, closefd=True, opener=None):
    if file in ("/dev/stdin", "/dev/stdout", "/dev/stderr"):
        file, closefd = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].index(file), False
    fd = file
    if not isinstance(file, int):
        if not opener and os.path.isdir(file):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(file))
        flags = sum(bits for letter, bits in {"w": os.O_TRUNC, "a": os.O_APPEND, "x": os.O_EXCL}.items() if letter in mode)
        flags |= (os.O_CREAT if flags else 0) | (os.O_RDWR if "+" in mode else os.O_WRONLY if flags else 0)
        fd = (opener or os_open)(file, flags)
    if fd != 1 and fd not in files:
        return plain_open(fd, mode, buffering, encoding, errors, newline, closefd)
    stream = raw = Printed() if fd == 1 else files[fd]
    raw.mode, raw.closefd = mode, closefd
    if buffering:
        kind = io.BufferedRandom if "+" in mode else io.BufferedReader if "r" in mode else io.BufferedWriter
        stream = kind(raw, 2**17)
    if "b" not in mode:
        stream = io.TextIOWrapper(stream, encoding or "utf-8", errors, newline, buffering == 1)
        stream.mode = mode
    opened.add(stream)
    return stream
def by_descriptor(name, method):
    plain = getattr(os, name)
    setattr(os, name, lambda fd, *args: method(files[fd], *args) if fd in files else plain(fd, *args))
def write_all(file, data):
    done = 0
    while done < len(data):
        done += file.write(data[done:])
    return done
def close(file):
    file.closefd = True
    file.close()
for name, method in dict(read=File.read, write=write_all, lseek=File.seek, ftruncate=File.truncate, fstat=File.stat, close=close, fsync=File.flush).items():
    by_descriptor(name, method)
def truncate(path, size):
    with open_file(path, "r+b", 0, closefd=not isinstance(path, int)) as file:
        file.truncate(size)
def unsupported(what):
    def refuse(*args, **named):
        raise OSError(errno.ENOTSUP, f"{what} is not supported")
    return refuse
io.open = __builtins__.open = open_file
os.open, os.truncate = os_open, truncate
os.rename = os.replace = lambda old, new: ask("rename", in_shell(old), in_shell(new), path=os.fspath(old))
def mkdir(path, mode=0o777):
    if os.path.exists(path):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(path))
    ask("mkdir", in_shell(path), path=os.fspath(path))
os.mkdir = mkdir
def utime(path, times=None, *, ns=None, follow_symlinks=True):
    ask("utime", in_shell(path), *(times or ([n / 1e9 for n in ns] if ns else [time.time()] * 2)), path=os.fspath(path))
os.utime = utime
os.system, os.dup = unsupported("Running a program"), unsupported("Copying a file descriptor")
Path.rglob = lambda self, pattern: self.glob(f"**/{pattern}")
class Printed(io.RawIOBase):
    name, count = "<stdout>", 0
    def fileno(self): return 1
    def writable(self): return True
    def write(self, data):
        ask("print", encoded(data))
        Printed.count += 1
        return min(len(data), 2**20)
class Stdout(io.TextIOWrapper):
    def write(self, text):
        count = super().write(text)
        if Printed.count < ${PROMPT_WRITES} and "\\n" in text:
            self.flush()
        return count
sys.stdout = sys.__stdout__ = stdout = Stdout(io.BufferedWriter(Printed(), 2**17), "utf-8")
time.sleep = lambda seconds, plain=time.sleep: (stdout.closed or stdout.flush(), plain(seconds))[1]
import _socket
_socket.socketpair = unsupported("An event loop or a socket")
`;

/** This build lacks the data of `sysconfig` and the time zones, and its local time is the machine's. */
const CLOCK = `
sys.modules[f"_sysconfigdata_{sys.abiflags}_{sys.platform}_{getattr(sys.implementation, '_multiarch', '')}"] = types.SimpleNamespace(build_time_vars={"TZPATH": ""})
sys.modules["_datetime"] = sys.modules["_zoneinfo"] = None
class Zones:
    def find_spec(self, name, *_):
        if name == "zoneinfo._zoneinfo":
            sys.modules["zoneinfo._common"].load_tzdata = load_zone
            sys.modules["zoneinfo._tzpath"].available_timezones = unsupported("Listing the time zones")
def load_zone(key):
    try:
        return io.BytesIO(binascii.a2b_base64(ask("zone", key)))
    except OSError:
        raise sys.modules["zoneinfo._common"].ZoneInfoNotFoundError(f"No time zone {key} is in this machine's tzdata") from None
sys.meta_path.insert(0, Zones())
def local():
    import datetime, zoneinfo
    key = os.environ.get("TZ") or "UTC"
    if key[0] in "+-":
        return datetime.datetime, datetime.datetime.fromisoformat("2000-01-01T00:00" + key).tzinfo
    return datetime.datetime, datetime.UTC if key == "UTC" else zoneinfo.ZoneInfo(key)
def localtime(seconds=None):
    datetime, zone = local()
    at = datetime.fromtimestamp(time.time() if seconds is None else seconds, zone)
    return time.struct_time((*at.timetuple()[:8], int(bool(at.dst())), at.tzname(), int(at.utcoffset().total_seconds())))
def mktime(fields):
    datetime, zone = local()
    return datetime(*time.gmtime(__import__("calendar").timegm(fields))[:6], tzinfo=zone).timestamp()
def strftime(format, fields=None, plain=time.strftime):
    fields = fields or localtime()
    if getattr(fields, "tm_gmtoff", None) is not None:
        minutes = abs(fields.tm_gmtoff) // 60
        own = {"%z": f"{'-' if fields.tm_gmtoff < 0 else '+'}{minutes // 60:02}{minutes % 60:02}", "%Z": fields.tm_zone}
        format = __import__("re").sub("%.", lambda found: own.get(found[0], found[0]), format)
    return plain(format, fields)
time.localtime, time.mktime, time.strftime = localtime, mktime, strftime
time.ctime = lambda seconds=None: time.asctime(localtime(seconds))
`;

/**
 * just-bash pastes a program into its own, indented. That changes every string of several lines, breaks `__future__`
 * imports and shifts line numbers. So it gets this launcher instead, with the program as an argument.
 */
export const LAUNCHER = `${FILES}${CLOCK}
def launch(kind, target, *args):
    sys.dont_write_bytecode = True
    name = {"-c": "<string>", "-": "<stdin>"}.get(kind) or os.path.abspath(target)
    sys.argv = [target if kind == "file" else kind, *args]
    sys.path.insert(0, "/host" + (os.path.dirname(name) if kind == "file" else os.getcwd()))
    try:
        if kind == "-m":
            return runpy.run_module(target, run_name="__main__", alter_sys=True)
        main = types.ModuleType("__main__")
        if kind == "file":
            if not os.path.isfile(name):
                sys.exit(f"python3: can't open file '{name}': No such file")
            main.__file__ = name
            with open(name, encoding="utf-8-sig") as file:
                target = file.read()
        source = sys.stdin.read() if kind == "-" else target
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
        sys.modules["_launcher"], sys.modules["__main__"] = sys.modules["__main__"], main
        exec(compile(source, name, "exec"), main.__dict__)
    except SystemExit as stop:
        if not isinstance(stop.code, (int, type(None))):
            print(stop.code, file=sys.stderr)
        raise
    except Exception as error:
        traceback.print_exception(error.with_traceback(error.__traceback__.tb_next))
        if isinstance(error, (ImportError, NotImplementedError)) or getattr(error, "errno", 0) in (errno.ENOTSUP, errno.ENOSYS):
            print(${JSON.stringify(REAL_SHELL)}, file=sys.stderr)
        sys.exit(1)
    finally:
        atexit._run_exitfuncs()
        for file in [*opened, sys.stdout, stdout]:
            with contextlib.suppress(ValueError):
                file.flush()
`;
