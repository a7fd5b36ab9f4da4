from pingxi.cli import main

raise SystemExit(main())
