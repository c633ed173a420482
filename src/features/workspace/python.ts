// `python3` for the virtual shell, made to behave as the real program does.
import { type CustomCommand, defineCommand } from "just-bash";

/**
 * just-bash pastes a program into its own, indented. That changes every string of several lines, breaks `__future__`
 * imports and shifts line numbers. So it gets this launcher instead, with the program as an argument.
 * The shell's files are under /host, which only some of Python's functions are taught.
 * They pass through a buffer of 8 MB. Left alone, just-bash would take a larger file for an empty one, and replace it.
 */
const LAUNCHER = `
import errno, io, linecache, os, posix, runpy, sys, traceback, types
from pathlib import Path
def on_host(function, paths):
    def moved(path):
        path = os.fspath(path) if isinstance(path, os.PathLike) else path
        return "/host" + path if isinstance(path, str) and _should_redirect(path) else path
    return lambda *args, **named: function(*map(moved, args[:paths]), *args[paths:], **named)
for name in "open stat lstat listdir mkdir remove unlink rmdir chdir chmod utime access".split():
    setattr(os, name, on_host(getattr(os, name), 1))
LARGEST = 8 * 2**20
def too_large(path):
    fix = "Work on parts of it (split, head, awk), and join them with cat"
    return OSError(errno.EFBIG, f"Python reads and writes at most 8 MB a file here, so this one is as it was. {fix}", path)
def if_small(function):
    def checked(path, *args, **named):
        if isinstance(path, (str, os.PathLike)) and os.path.isfile(path) and os.path.getsize(path) > LARGEST:
            raise too_large(os.fspath(path))
        return function(path, *args, **named)
    return checked
os.open, os.rename, os.replace = map(if_small, (os.open, on_host(os.rename, 2), on_host(os.replace, 2)))
open_small = if_small(on_host(io.open, 1))
def open_bounded(file, mode="r", *args, **named):
    if not isinstance(file, (str, os.PathLike)) or not set(mode) & set("wax+") or named.get("opener"):
        return open_small(file, mode, *args, **named)
    path, before, is_refused = os.path.abspath(file), None, False
    if os.path.isfile(path):
        with open_small(path, "rb") as old:
            before = old.read()
    opened = open_small(file, mode, *args, **named)
    fd = opened.fileno()
    def write(data):
        nonlocal is_refused
        if not is_refused and os.lseek(fd, 0, os.SEEK_CUR) + memoryview(data).nbytes <= LARGEST:
            return os.write(fd, data)
        if not is_refused:
            is_refused = True
            os.dup2(posix.open("/dev/null", os.O_WRONLY), fd)
            os.remove(path) if before is None else Path(path).write_bytes(before)
        raise too_large(path)
    binary = getattr(opened, "buffer", opened)
    getattr(binary, "raw", binary).write = write
    return opened
io.open = __builtins__.open = open_bounded
Path.rglob = lambda self, pattern: self.glob(f"**/{pattern}")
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
        sys.exit(1)
`;

/** They change nothing that can be seen here. */
const IGNORED_OPTION = /^-[uBIEsSqO]+$/;

function python(name: string): CustomCommand {
  return defineCommand(name, async (given, { origCommand }) => {
    if (!origCommand) throw new Error(`${name} is not switched on.`);
    const start = given.findIndex((word) => !IGNORED_OPTION.test(word));
    const [first = "-", ...rest] = start < 0 ? [] : given.slice(start);
    // A JSON list of strings is a Python one.
    const launch = (...words: string[]): string[] => ["-c", `${LAUNCHER}launch(*${JSON.stringify(words)})`];
    if (first === "-") return origCommand(launch("-", "", ...rest));
    if (!first.startsWith("-")) return origCommand(launch("file", first, ...rest));
    return origCommand(/^-[cm]$/.test(first) && rest.length > 0 ? launch(first, ...rest) : given);
  });
}

export const PYTHON = [python("python3"), python("python")];
