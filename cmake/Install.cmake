# What is installed, and the packages that CPack makes of it. uninstall.sh lists the same files.
set(share share/dsh-airlock)

function(airlock_install_program program summary)
  install(TARGETS ${program})
  install(FILES packaging/completions/dsh-airlock.bash DESTINATION share/bash-completion/completions
          RENAME ${program})
  install(FILES packaging/completions/dsh-airlock.fish DESTINATION share/fish/vendor_completions.d
          RENAME ${program}.fish)
  # The manual page comes from running the program.
  if(NOT CMAKE_CROSSCOMPILING)
    set(page ${PROJECT_BINARY_DIR}/${program}.1)
    file(GLOB makers packaging/manual/*)
    add_custom_command(
      OUTPUT ${page}
      COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/manual/make.sh $<TARGET_FILE:${program}> ${summary}
              ${PROJECT_VERSION} ${page}
      DEPENDS ${program} ${makers}
      VERBATIM)
    add_custom_target(${program}-manual ALL DEPENDS ${page})
    install(FILES ${page} DESTINATION share/man/man1)
  endif()
endfunction()

airlock_install_program(airlock-proxy "forward allowlisted hosts, trap DeepSeek's, and log every decision")
airlock_install_program(dsh-airlock "run dsh in a sandbox whose only way out is an allowlist")

install(PROGRAMS packaging/bin/dsh-airlock-get-dsh TYPE BIN)
install(PROGRAMS uninstall.sh DESTINATION ${share})
install(DIRECTORY packaging/lib DESTINATION ${share})
install(FILES launcher/dsh/pin/package.json launcher/dsh/pin/package-lock.json launcher/dsh/pin/.npmrc
        DESTINATION ${share}/pin)
install(FILES packaging/completions/_dsh-airlock DESTINATION share/zsh/site-functions)

# The manual, and the tables that it refers to, laid out as in the source so that its links hold.
set(doc share/doc/dsh-airlock)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${doc})
install(DIRECTORY docs allowlists profiles DESTINATION ${doc})
install(FILES launcher/checks/selftest/assets/probes.txt DESTINATION ${doc}/launcher/checks/selftest/assets)
install(FILES tests/seatbelt/README.md DESTINATION ${doc}/tests/seatbelt)

set(CPACK_GENERATOR TGZ)
if(APPLE)
  install(FILES packaging/services/airlock-proxy.plist DESTINATION ${share})
else()
  install(PROGRAMS packaging/bin/dsh-airlock-apparmor TYPE BIN)
  install(FILES packaging/apparmor.in DESTINATION ${share})
  install(FILES packaging/services/airlock-proxy.service DESTINATION share/systemd/user)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Sandbox and allowlist proxy for the DSH coding agent")
set(CPACK_PACKAGE_CONTACT "The dsh-airlock project")
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs dsh in a kernel sandbox whose only way out is a proxy that forwards
allowlisted hosts, traps DeepSeek's, and logs every decision.")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "curl, bubblewrap, ca-certificates, shfmt")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/packaging/debian/prerm)
include(CPack)
