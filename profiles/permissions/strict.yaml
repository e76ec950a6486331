# What --strict adds, in the form of permissions.yaml. The user's own rules outrank these.
rules:
  # To the kernel a rename deletes too, and git renames whenever it saves.
  - {path: ./, ask: [delete]}
  - {path: ./.git, allow: [delete]}
  # What tools keep for themselves, and make again. See owns-target in commands.txt too.
  - allow: [delete]
    path: [./node_modules, ./.next, ./.nuxt, ./.svelte-kit, ./.turbo, ./.parcel-cache, ./.nyc_output, ./.pytest_cache,
           ./.mypy_cache, ./.ruff_cache, ./.gradle]

  - {path: /, ask: [execute]}
  # A program that the box can write has no power that an interpreter lacks. So too in its home and its temp folder.
  - {path: ./, allow: [execute]}
  # The loader, and the parts that git, compilers and version managers start by themselves.
  - allow: [execute]
    path: [/lib, /lib64, /usr/lib, /usr/lib64, /usr/libexec, /System/Library, /Library/Developer/CommandLineTools,
           /Applications/Xcode.app, /var/db/xcode_select_link, /var/select/developer_dir,
           /Library/Frameworks/Python.framework, ~/.rustup]
  # Shells
  - allow: [execute]
    program: [sh, bash, dash, zsh, ksh]
  # Core tools
  - allow: [execute]
    program: ["[", arch, awk, base64, basename, bc, bzip2, cat, cd, chmod, cksum, cmp, column, comm, command, cp,
              curl, cut, date, dd, df, diff, dirname, du, echo, egrep, env, expand, expr, "false", fgrep, file, find,
              fold, getconf, getopt, grep, gunzip, gzip, head, hexdump, hostname, id, install, join, jq, kill, less,
              ln, locale, ls, md5, md5sum, mkdir, mkfifo, mktemp, more, mv, nice, nl, nohup, nproc, od, paste, patch,
              pgrep, printenv, printf, ps, pwd, read, readlink, realpath, rev, rg, rm, rmdir, sed, seq, setsid,
              sha1sum, sha256sum, shasum, sleep, sort, split, stat, stdbuf, strings, stty, sw_vers, tac, tail, tar,
              tee, test, time, timeout, touch, tput, tr, tree, "true", truncate, tty, type, umask, uname, uniq,
              unlink, unzip, wait, wc, wget, which, whoami, xargs, xxd, xz, "yes", zcat, zip]
  # Git, and what it reaches a server with
  - allow: [execute]
    program: [git, ssh]
  # Compilers
  - allow: [execute]
    program: [cc, c++, cpp, gcc, g++, clang, clang++, as, ld, ar, ranlib, nm, objdump, strip, pkg-config, make,
              cmake, ninja, xcrun, go, rustc, rustdoc, cargo, javac, swiftc, zig]
  # Interpreters
  - allow: [execute]
    program: [node, npm, npx, python, python3, pip, pip3, perl, ruby, php, java]

  - {command: "*", ask: [network]}
  # What publishes, and what changes dsh's plugins
  - ask: [run]
    command: [git push, git send-email, npm publish, npm unpublish, npm deprecate, pnpm publish, yarn publish,
              yarn npm publish, bun publish, cargo publish, cargo yank, gem push, twine upload, uv publish,
              poetry publish, docker push, mvn deploy, dsh plugin]

  # dsh's plugin management
  - ask: [run]
    tool: [cordis_define, cordis_stop, cordis_undefine, "*plugin*"]
  # Every browser tool, but for those that only look. The longer pattern wins.
  - ask: [run]
    tool: ["*browser*", "*chrome*", "*playwright*", "*puppeteer*"]
  - allow: [run]
    tool: ["*browser_snapshot", "*_take_snapshot", "*_take_screenshot", "*puppeteer_screenshot",
           "*_console_messages", "*_network_requests", "*browser_wait_for", "*browser_navigate", "*_navigate_page",
           "*puppeteer_navigate"]
