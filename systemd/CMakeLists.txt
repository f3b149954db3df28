# Installation. scripts/package makes the tarball and the Debian package from it.

install(TARGETS sweepd sweepctl DESTINATION bin)
install(TARGETS sweepd-dashboard sweepd-node sweepd-supervisor sweepd-transfer sweepd-worker DESTINATION libexec/sweepd)
install(FILES sweepd.socket sweepd-nightly@.timer DESTINATION lib/systemd/system)
install(FILES sweepd.sysusers DESTINATION lib/sysusers.d RENAME sweepd.conf)
install(FILES sweepd.tmpfiles DESTINATION lib/tmpfiles.d RENAME sweepd.conf)
install(FILES sweepctl.bash DESTINATION share/bash-completion/completions RENAME sweepctl)
install(FILES man/sweepctl.1 DESTINATION share/man/man1)
install(FILES man/sweepd.yaml.5 DESTINATION share/man/man5)
install(FILES man/sweepd.8 DESTINATION share/man/man8)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/sweepd)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/sweepd
        PATTERN results EXCLUDE PATTERN __pycache__ EXCLUDE
        REGEX "examples/(bisect/(repository|result.json|run[0-9]+)|slow-package/(wheels|configs|bisections))$" EXCLUDE
        PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# These depend on the prefix, which `cmake --install --prefix` and CPack choose only then.
install(CODE "set(here \"${CMAKE_CURRENT_SOURCE_DIR}\")")
install(CODE [[
  foreach(unit sweepd.service sweepd-nightly@.service)
    file(READ "${here}/${unit}" text)
    string(REPLACE "/usr/bin/sweep" "${CMAKE_INSTALL_PREFIX}/bin/sweep" text "${text}")
    file(WRITE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/systemd/system/${unit}" "${text}")
  endforeach()
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?$")
    set(etc /etc/sweepd)
  else()
    set(etc "${CMAKE_INSTALL_PREFIX}/etc/sweepd")
  endif()
  if(NOT EXISTS "$ENV{DESTDIR}${etc}/sweepd.yaml")
    file(INSTALL "${here}/sweepd.yaml" DESTINATION "${etc}")
  endif()
]])
