#pragma once

namespace sweepd {

/// On the host: answers a laptop on stdin and stdout, until that goes. Its going cancels nothing.
int serve_laptop();

}  // namespace sweepd
