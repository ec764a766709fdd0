# For `lab grade` alone. Sizes that were drawn at random would not keep pitch at 3 * width or more.
cases:
  - {with: {width: 2, height: 1, pitch: 7}}
  - {with: {width: 33, height: 9, pitch: 99}}
  - {with: {width: 3, height: 53, pitch: 64}}
  - {with: {width: 95, height: 2, pitch: 290}}
  - {with: {width: 50, height: 61, pitch: 151}}
  - {with: {width: 777, height: 259, pitch: 2560}, checked: false}
