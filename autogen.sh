#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Makes ./configure in a git checkout. A release tarball already has it.
set -eu
cd "$(dirname "$0")"
autoreconf --install
